# Reading a manifest: binding its roots to folders, and turning its places and conditions into regular expressions.

function Get-Field($Object, $Name) {
    $property = $Object.PSObject.Properties[$Name]
    if ($property) { $property.Value }
}

# PowerShell's own comparisons follow the culture, and overlook characters such as a soft hyphen.
function New-PathMap { [Collections.Generic.Dictionary[string, object]]::new([StringComparer]::OrdinalIgnoreCase) }

function Test-Within($Path, $Folder) { "$Path/".StartsWith("$Folder/", [StringComparison]::OrdinalIgnoreCase) }

function Test-Same($Path, $Other) { [string]::Equals($Path, $Other, [StringComparison]::OrdinalIgnoreCase) }

function Get-Parent($Path) { $Path.Substring(0, [Math]::Max(0, $Path.LastIndexOf([char]'/'))) }

function Resolve-Folder($Name, $Value) {
    if ($Value -notmatch '^[A-Za-z]:[\\/]') { throw "$Name needs a path that starts with a drive; pass -Define $Name=C:\..." }
    $found = Get-Object ($Value -replace '[\\/]+', '/').TrimEnd('/')
    if (-not $found -or -not $found.IsFolder) { throw "$Name is not a folder: $Value" }
    if ($found.Path[1] -ne ':') { throw "$Name is not on a drive of this machine: $Value" }
    $found.Path
}

# The nearest folder at or above the current one that holds `.git`, or else the current one.
function Find-Workspace($Directory, $HomeFolder) {
    $current = Resolve-Folder WORKSPACE $Directory
    for ($top = $current; $top.Length -gt 2 -and -not (Test-Within $HomeFolder $top); $top = Get-Parent $top) {
        if (Get-Object "$top/.git") { return $top }
    }
    $current
}

function Get-Members($Object) { if ($null -ne $Object) { $Object.PSObject.Properties } }

# The values that -Define gives, and those of HOME and TMPDIR on this machine if it gives none.
function Read-Definitions($Manifest, $Define, $Here) {
    $members = @(Get-Members $Manifest.roots) + @(Get-Members (Get-Field $Manifest parameters))
    $names = @(@('HOME') + @($members | ForEach-Object { $_.Name }) | Select-Object -Unique)
    $values = @{ HOME = $Here.HOME; TMPDIR = $Here.TMPDIR }
    foreach ($definition in $Define) {
        $name, $value = $definition -split '=', 2
        if ($names -cnotcontains $name -or -not $value) { throw "-Define takes NAME=VALUE, for one of: $(@($names -notlike '?:') -join ', ')" }
        $values[$name] = $value
    }
    $values
}

# The real folder of each root, and of HOME.
function Get-Roots($Manifest, $Define, $Here) {
    $names = @(Get-Members $Manifest.roots | ForEach-Object { $_.Name })
    $values = Read-Definitions $Manifest $Define $Here
    $roots = @{ HOME = Resolve-Folder HOME $values.HOME }
    if ($names -contains 'WORKSPACE' -and -not $values['WORKSPACE']) { $values.WORKSPACE = Find-Workspace $Here.Directory $roots.HOME }
    foreach ($name in $names -ne 'HOME') {
        if ($name -like '?:') { $roots[$name] = $name; continue }
        $roots[$name] = Resolve-Folder $name "$($values[$name])/"
        if ($roots[$name].Length -eq 2 -or (Test-Within $roots.HOME $roots[$name])) {
            throw "$name is $($roots[$name]), a drive or at or above the profile; use a folder of its own"
        }
    }
    foreach ($default in $Manifest.defaults.PSObject.Properties) {
        $value = [Environment]::GetEnvironmentVariable($default.Name)
        if ($value -and -not (Test-Same $value.Replace('\', '/').TrimEnd('/') (Split-Entry $default.Value $roots).Base)) {
            throw "$($default.Name) is set, but the manifest has its default; compile with -D $($default.Name)=..."
        }
    }
    $roots
}

function ConvertTo-NameRegex($Glob) {
    $one = '(?:[\uD800-\uDBFF][\uDC00-\uDFFF]|[^/\uD800-\uDBFF])'
    $pieces = foreach ($piece in [regex]::Matches($Glob, '\[(!?)(.[^\]]*)\]|.')) {
        if ($piece.Groups[2].Success) {
            if ($piece.Value -match '[\uD800-\uDFFF]') { throw "the bracket in $Glob holds a character past U+FFFF" }
            $members = '[' + ($piece.Groups[2].Value -replace '[\\\[\]^]', '\$0') + ']'
            if ($piece.Groups[1].Length) { "(?!$members)$one" } else { "(?!/)$members" }
        } elseif ($piece.Value.Equals('*')) { '[^/]*' } elseif ($piece.Value.Equals('?')) { $one }
        else { [regex]::Escape($piece.Value) }
    }
    -join $pieces
}

# The source of a regular expression for the paths that an entry or a condition's place names.
function Get-PlaceRegex($Place, $Roots) {
    $source = if ($Place.root -eq '*') { '[A-Z]:' } else { [regex]::Escape($Roots[$Place.root]) }
    foreach ($name in $Place.path) {
        $source += if (-not (Get-Field $Place glob)) { '/' + [regex]::Escape($name) }
            elseif ($name.Equals('**')) { '(?:/[^/]+)*' } else { '/' + (ConvertTo-NameRegex $name) }
    }
    $source
}

# A condition as one regular expression that matches nothing or the empty start of a path.
function Get-ConditionRegex($Condition, $Roots) {
    if (Get-Field $Condition root) { return "(?=$(Get-PlaceRegex $Condition $Roots)(?:/|\z))" }
    $kind = @($Condition.PSObject.Properties)[0]
    $parts = @(foreach ($operand in $kind.Value) { Get-ConditionRegex $operand $Roots })
    switch ($kind.Name) {
        'all' { -join $parts }
        'not' { "(?!$parts)" }
        'any' { "(?>$(($parts + '(?!)') -join '|'))" }
        default { throw "the manifest has an unknown condition: $_" }
    }
}

function New-Regex($Source) { [regex]::new("^(?:$Source)", 'IgnoreCase, CultureInvariant, Singleline') }

function Get-Conditions($Manifest, $Roots) {
    $conditions = @{}
    foreach ($axis in 'read', 'write', 'exec') {
        $conditions[$axis] = New-Regex (Get-ConditionRegex $Manifest.conditions.$axis $Roots)
    }
    $conditions
}

# The path of an entry up to its first wildcard, and the components from there on.
function Split-Entry($Entry, $Roots) {
    $base, $rest = $Roots[$Entry.root], @()
    foreach ($name in $Entry.path) {
        if ($rest.Count -or ((Get-Field $Entry glob) -and $name -match '[*?[]')) { $rest += $name } else { $base += "/$name" }
    }
    @{ Base = $base; Rest = $rest }
}
