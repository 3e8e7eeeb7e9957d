# Drives a `ps1` script on the model of Windows, with the manifest and journal in stored/, and prints what
# happened. It is outside the frozen folders because it has to follow the script's functions and the model.
param($Scenario, $Script)
$ErrorActionPreference = 'Stop'
. $Script
. $PSScriptRoot/../models/windows_system.ps1

$State = "$HOME/state"
$Journal = "$State/box/journal.json"

function Read-Stored($Name) { ConvertFrom-Json ([IO.File]::ReadAllText("$PWD/stored/$Name")) }

function Invoke-Step($Action, $With) {
    $Machine.Messages = @()
    "${Action}: $(Invoke-Sandbox $With $Action box)"
    $Machine.Messages | ForEach-Object { [Console]::Error.WriteLine($_) }
}

# A machine with the account set up. The account has one entry already, which Revert must put back.
function New-Machine {
    Remove-Item $State -Recurse -ErrorAction Ignore
    Reset-Machine $State
    $files = 'w/src/a.c', 'w/.env', 'w/a.key', 'w/testdata/b.key', 'w/private/a', 'w/vendor/a', 'Users/u/sdk/a',
        'Users/u/logs/a.txt', 'Users/u/logs/a.bin', 'Users/u/.ssh/id_rsa'
    foreach ($file in $files) { [void](Add-Node "C:/$file") }
    [void](Add-Node D:/data/a)
    $Machine.Nodes['C:/w'].Aces = @(@{ Allows = $true; Flags = 0; Mask = 0x80; Sid = 'S-box' })
    Invoke-Step Setup $Manifest
}

# The machine as the release's Apply left it.
function Restore-Machine {
    New-Machine
    $saved = Read-Stored windows-machine.json
    foreach ($object in $saved.objects) {
        $node = Add-Node $object.path
        $node.Id = $object.id
        $node.Aces = @($object.aces | ForEach-Object { @{ Allows = $_[0]; Flags = [int]$_[1]; Mask = [int]$_[2]; Sid = $_[3] } })
    }
    $Machine.Firewall = @($saved.firewall)
    Copy-Item stored/windows-journal.json $Journal
}

function Get-Objects { $Machine.Nodes.Values | Sort-Object { $_.Path } }

function Show-Access {
    foreach ($node in Get-Objects | Where-Object { -not $_.IsFolder -or $_.Path -eq 'C:/w/out/logs' }) {
        "$($node.Path): read $(Test-Granted $node.Path 0x120089 S-box), write $(Test-Granted $node.Path 0x120116 S-box)"
    }
    "firewall rules: $([bool]$Machine.Firewall)"
}

function Show-Remains {
    foreach ($node in Get-Objects) {
        foreach ($ace in $node.Aces | Where-Object { $_.Sid -eq 'S-box' }) { "entry: $($node.Path) $($ace.Allows) $($ace.Flags) $($ace.Mask)" }
    }
    "created folder: $([bool](Get-Object C:/w/out))"
    "firewall rules: $([bool]$Machine.Firewall)"
    "journal: $(Test-Path $Journal)"
}

switch ($Scenario) {
    # For freezing: writes journal.json and machine.json to the current folder.
    'save' {
        New-Machine
        Invoke-Step Apply (Read-Stored windows-manifest.json)
        Copy-Item $Journal journal.json
        $objects = @(foreach ($node in Get-Objects) {
            [ordered]@{ path = $node.Path + $(if ($node.IsFolder) { '/' }); id = $node.Id
                        aces = @($node.Aces | ForEach-Object { , @($_.Allows, $_.Flags, $_.Mask, $_.Sid) }) }
        })
        ConvertTo-Json ([ordered]@{ objects = $objects; firewall = $Machine.Firewall }) -Depth 5 -Compress >machine.json
    }
    'apply' {
        New-Machine
        foreach ($action in 'Check', 'Apply', 'Check') { Invoke-Step $action (Read-Stored windows-manifest.json) }
        Show-Access
    }
    'revert' {
        Restore-Machine
        Show-Access
        Invoke-Step Revert $Manifest
        Show-Remains
    }
    # The script's own manifest replaces the stored one.
    'upgrade' {
        Restore-Machine
        foreach ($action in 'Apply', 'Check', 'Revert') { Invoke-Step $action $Manifest }
        Show-Remains
    }
    # Away from Windows, an action that is understood fails with its usual status. An unknown one throws.
    'usage' {
        foreach ($action in 'Setup', 'Apply', 'Check', 'Revert', 'Remove') {
            & $Script $action -Define A=b -Account box
            "${action}: $LASTEXITCODE"
        }
        & $Script -Action Run -Command git, status
        "Run: $LASTEXITCODE"
    }
    default { throw "no scenario $Scenario" }
}
