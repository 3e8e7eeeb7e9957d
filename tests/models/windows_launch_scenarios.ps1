# What the `ps1` script does so that ordinary tools work from one launch to the next, on the model. The policy is
# the one in windows_script_test.cpp.
param($Script, $State)
$ErrorActionPreference = 'Stop'
. $Script
. $PSScriptRoot/windows_system.ps1
. $PSScriptRoot/windows_harness.ps1

function Invoke-Run($Define) {
    $Machine.WhileRunning = { 0 }
    $Machine.Listed.Clear()
    Invoke Run $Define @('true')
}

function Test-Said($Text) { "$($Machine.Messages)".Contains($Text) }

# Adds an object as the account would, which then owns it and the folders that it had to make.
function Add-OwnNode($Spelling) {
    $known = @($Machine.Nodes.Keys)
    [void](Add-Node $Spelling)
    foreach ($node in $Machine.Nodes.Values) { if ($known -notcontains $node.Path) { $node.Owner = 'S-box' } }
}

# As on Windows: only an administrator may change these two, and every user may list them.
function Lock-SystemFolders {
    foreach ($path in 'C:', 'C:/Users') {
        $Machine.Nodes[$path].Aces += @{ Allows = $true; Flags = 0; Mask = 0x1200a9; Sid = 'S-1-5-32-545' }
        $Machine.Nodes[$path].IsLocked = $true
    }
}

$nested = 'WORKSPACE=C:\Users\u\code\app'
Invoke-Scenarios ([ordered]@{
    'the folders above a grant show their attributes and nothing else' = {
        Lock-SystemFolders
        foreach ($path in 'code/app/a.js', 'code/other/a.js', 'notes') { [void](Add-Node "C:/Users/u/$path") }
        $before = Get-Snapshot
        Assert ((Invoke Apply $nested) -eq 0 -and -not $Machine.Messages -and (Invoke Check $nested) -eq 0) 'it is applied in silence'
        foreach ($folder in 'C:/Users/u', 'C:/Users/u/code') {
            Assert ((Test-Can $folder stat) -and -not (Test-Granted $folder 1 'S-box')) "$folder can be examined, but not listed"
            Assert ((Get-Content -Raw "$State/box/journal.json").Contains("`"$folder`"")) "$folder is in the journal"
        }
        Assert (-not (Test-Can C:/Users/u/notes stat) -and -not (Test-Can C:/Users/u/code/other stat)) 'nothing inherits the right'
        Assert ((Invoke Revert) -eq 0 -and (Get-Snapshot) -ceq $before) 'it is reverted'
        Assert ($Machine.PassedDown -contains 'C:/Users/u/code/app') 'the grant is passed down'
        Assert (-not ($Machine.PassedDown -match '^C:(/Users(/u(/code)?)?)?$')) 'the profile is never rewritten'
    }
    'an administrator leaves alone what every user may examine' = {
        Lock-SystemFolders
        $Machine.Nodes['C:'].IsLocked = $false
        Assert ((Invoke Apply) -eq 0 -and $Machine.Nodes['C:'].Aces.Sid -notcontains 'S-box') 'the drive has no entry'
    }
    'a folder above a grant that cannot be changed stops nothing' = {
        [void](Add-Node D:/team/app/)
        $team = $Machine.Nodes['D:/team']
        $team.IsLocked = $true
        Assert ((Invoke-Run 'WORKSPACE=D:\team\app') -eq 0 -and (Test-Said 'attributes of D:/team,')) 'it runs, with a notice'
        $team.IsLocked = $false
        Assert ((Invoke Apply 'WORKSPACE=D:\team\app') -eq 0 -and (Test-Can D:/team stat)) 'an administrator can add the entry'
        Assert ($Machine.Stopped -eq 0) 'attributes are no reason to end what is running'
        $team.IsLocked = $true
        Assert ((Invoke-Run 'WORKSPACE=D:\team\app') -eq 0 -and -not $Machine.Messages) 'the entry then serves the user'
        Assert ((Invoke-Run) -eq 0 -and (Invoke Check) -eq 0) 'the user can move to another workspace'
        Assert ((Invoke Revert) -eq 2) 'Revert does not claim to have removed it'
        $team.IsLocked = $false
        Assert ((Invoke Revert) -eq 0 -and -not (Get-Snapshot).Contains('S-box')) 'the journal still has it'
    }
    'the command gets the variables of the policy' = {
        $Machine.Here.Variables += @{ LANG = 'C'; GH_TOKEN = 'x'; EDITOR = 'vi'; TZ = 'ghp_' + 'x' * 36 }
        Assert ((Invoke-Run 'WORKSPACE=c:\W') -eq 0) 'it runs'
        $expected = 'GIT_CONFIG_COUNT=2', 'GIT_CONFIG_KEY_0=safe.directory', 'GIT_CONFIG_KEY_1=safe.directory', 'GIT_CONFIG_VALUE_0=C:/w',
            'GIT_CONFIG_VALUE_1=C:/w/*', 'HOME=C:\Users\u', 'LANG=C', 'OUT=C:/w/out', 'Path=C:\Windows;C:\Git\cmd', 'SystemRoot=C:\Windows',
            'TEMP=C:\temp', 'TMP=C:\temp', 'TMPDIR=C:\temp'
        # A real process shows that it gets these, and none of this one's.
        $start = [Diagnostics.ProcessStartInfo]::new('/usr/bin/env')
        $start.RedirectStandardOutput = $true
        Set-StartVariables $start $Machine.Started[0].Variables
        $got = [Diagnostics.Process]::Start($start).StandardOutput.ReadToEnd().Trim().Split("`n")
        Assert (-not (Compare-Object $expected $got -CaseSensitive)) "they are right: $got"
    }
    'git accepts the repository of another user, and keeps the settings that it was given' = {
        $repository = "$State/repository"
        git init --quiet $repository
        function Invoke-Git($Variables, $Arguments) {
            $start = [Diagnostics.ProcessStartInfo]::new('git', $Arguments)
            $start.WorkingDirectory, $start.RedirectStandardOutput, $start.RedirectStandardError = $repository, $true, $true
            Set-StartVariables $start $Variables
            [Diagnostics.Process]::Start($start).StandardOutput.ReadToEnd().Trim()
        }
        $variables = ConvertTo-VariableMap @{ GIT_TEST_ASSUME_DIFFERENT_OWNER = '1' }
        Assert ((Invoke-Git $variables 'rev-parse --git-dir') -eq '') 'git refuses it at first'
        # The filter has withheld the value of the first setting.
        $variables['GIT_CONFIG_COUNT'], $variables['GIT_CONFIG_KEY_0'] = '2', 'http.extraHeader'
        $variables['GIT_CONFIG_KEY_1'], $variables['GIT_CONFIG_VALUE_1'] = 'user.name', 'Ada'
        Add-SafeDirectory $variables $repository
        Assert ((Invoke-Git $variables 'rev-parse --git-dir') -eq '.git') 'git accepts it'
        Assert ((Invoke-Git $variables 'config user.name') -eq 'Ada' -and (Test-Said '1 of the 2 settings')) 'the whole setting stays'
    }
    'a manifest without variables leaves the account its own' = {
        $Manifest = $Manifest | Select-Object * -ExcludeProperty environment, parameters, ancestors, hostCode
        Assert ((Invoke-Run) -eq 0 -and $null -eq $Machine.Started[0].Variables) 'none are passed'
    }
    'a launch lists a folder once, and once more after it has set entries' = {
        foreach ($number in 1..20) { [void](Add-Node "C:/w/src/$number/a.c") }
        function Get-MostListings { ($Machine.Listed | Group-Object -CaseSensitive | Measure-Object Count -Maximum).Maximum }
        Assert ((Invoke-Run) -eq 0 -and @($Machine.Listed -eq 'C:/w/src/7').Count -eq 2) 'the first walks twice'
        Assert ((Invoke-Run) -eq 0 -and (Get-MostListings) -eq 1) 'the second walks once'
        [void](Add-Node C:/w/src/7/.env)
        Assert ((Invoke-Run) -eq 0 -and -not (Test-Can C:/w/src/7/.env read) -and (Get-MostListings) -eq 2) 'a new secret is found'
        [void](Add-Node C:/w/src/8/.env)
        $Machine.WhileChanging = { [void](Add-Node C:/w/src/9/.env) }
        Assert ((Invoke-Run) -eq 125 -and (Test-Said 'the files changed')) 'so is one that appears meanwhile'
    }
    'a glob lists only the folders in which it can match' = {
        foreach ($path in 'v1/logs/a.txt', 'v1/logs/old/a.txt', 'v1/data/a.txt', 'other/logs/a.txt') { [void](Add-Node "C:/Users/u/runs/$path") }
        Assert ((Invoke Apply) -eq 0 -and (Test-Can C:/Users/u/runs/v1/logs/a.txt read)) 'the match is granted'
        $listed = $Machine.Listed -like 'C:/Users/u/runs*'
        Assert ("$listed" -ceq 'C:/Users/u/runs C:/Users/u/runs/v1 C:/Users/u/runs/v1/logs') "three are listed: $listed"
    }
    'what the account made does not lock it out' = {
        [void](Invoke-Run)
        foreach ($path in 'deps/p/.env', 'py/.env/lib/a.py', 'py/.env/.env', '.claude/notes', 'deps/q/.env.example', 'node_modules/r/.env') { Add-OwnNode "C:/w/$path" }
        Assert ((Invoke-Run) -eq 0 -and (Test-Can C:/w/deps/p/.env delete)) 'it runs, and can clean up'
        Assert ($Machine.Stopped -eq 0) 'it gains no right, so no administrator has to end what is running'
        Assert ((Test-Said 'C:/w/deps/p/.env is not protected') -and (Test-Said 'C:/w/py/.env is not protected')) 'it says so'
        Assert (-not (Test-Said 'a.py') -and -not (Test-Said 'node_modules') -and -not (Test-Can C:/w/src/.ENV read) -and (Invoke Check) -eq 0) 'the rest is as before'
        foreach ($path in 'deps/p/.env', 'deps/p') { $Machine.Nodes["C:/w/$path"].Owner = 'S-user' }
        Assert ((Invoke-Run) -eq 0 -and -not (Test-Can C:/w/deps/p/.env read)) 'a file that the user takes over is protected'
        [void](Add-Node C:/w/py/.env/lib/mine)
        Assert-Refused 'belongs to'
    }
    'host code that the account made is still refused' = {
        foreach ($case in @('.mcp.json', '.mcp.json'), @('.GiT/hooks/new', '.GiT/hooks/new'), @('sub/.git/config', 'sub'),
                          @('.claude/settings.json', '.claude'), @('.env/.git/hooks/h', '.env')) {
            Add-OwnNode "C:/w/$($case[0])"
            Assert-Refused 'belongs to'
            Remove-Node "C:/w/$($case[1])"
        }
        Add-OwnNode C:/temp/hook
        (Add-Node C:/w/.GiT/hooks/link).Link = 'C:/temp/hook'
        Assert-Refused 'belongs to'
    }
})
