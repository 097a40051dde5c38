# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs of verbs.sh for Windows PowerShell 5.1 and later. A request starts with $Token and with the payload in
# $Parts[1]. Replies are in base64, which survives code pages and the folding of long lines.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Payload = [IO.MemoryStream]::new([Convert]::FromBase64String($Parts[1]))
$Step = @{}

trap {
    reply $_.Exception.GetBaseException().Message error
    exit 1
}

function reply($Body, $Kind = 'reply') {
    if ($Body -isnot [byte[]]) { $Body = [Text.Encoding]::UTF8.GetBytes([string]$Body) }
    "$Token $Kind"
    [Convert]::ToBase64String($Body)
    ''
}

function reply_lines($Lines) { reply (-join @($Lines | ForEach-Object { "$_`n" })) }
function finish { reply '' end }

function expand($Path) {
    $First, $Rest = $Path -split '[\\/]', 2
    if ($First -in '~', '$HOME', '${HOME}') { $Path = "$HOME/$Rest" }
    [IO.Path]::Combine($PWD.ProviderPath, $Path.Replace('\', '/')).Replace('\', '/')
}

function set_variable($Name, $Value) {
    if (-not $Step.Shell) { $Step.Shell = find_powershell }  # While PATH is still the machine's.
    [Environment]::SetEnvironmentVariable($Name, $Value)
}

function find_powershell { @(Get-Command powershell -CommandType Application)[0].Source }

function exists($Pattern) {
    $Path = expand $Pattern
    $Literal = [IO.File]::Exists($Path) -or [IO.Directory]::Exists($Path)
    reply $(if ($Literal -or (Get-Item -Path $Path -Force -ErrorAction Ignore)) { 'yes' })
}

function receive($Path, [int]$Size) {
    $Bytes = [IO.BinaryReader]::new($Payload).ReadBytes($Size)
    $File = [IO.File]::Open($Path, 'Append')
    try { $File.Write($Bytes, 0, $Size) } finally { $File.Dispose() }
}

function remove {
    foreach ($Path in $args) { if (Test-Path -LiteralPath $Path) { Remove-Item -LiteralPath $Path -Recurse -Force } }
}

function cloud_init_status { reply 'status: absent' }

# Markers

function find_marker($Name) { [Environment]::GetFolderPath('LocalApplicationData', 'DoNotVerify') + "/handoff/$Name" }

function read_marker($Name) {
    $Marker = find_marker $Name
    reply $(if ([IO.File]::Exists($Marker)) { [IO.File]::ReadAllText($Marker) })
}

function prepare_marker($Name) { make_folders ([IO.Path]::GetDirectoryName((find_marker $Name))) }

function write_marker($Name, $Text) {
    prepare_marker $Name
    $Marker = find_marker $Name
    [IO.File]::WriteAllText("$Marker.$Token", "$Text`n")
    replace_file "$Marker.$Token" $Marker
}

function offer_marker($Name, $Text) { try { write_marker $Name $Text } catch { Write-Verbose $_ } }
function write_marker_on_success($Name, $Text) { $Step.Marker = $Name, $Text }

# Scripts

function place_script($Size, $Suffix, $Path) {
    $Path = if ($Path) { expand $Path } else { [IO.Path]::GetTempPath() + "handoff-$Token" }
    # Windows goes by the suffix to run it.
    $Step.Script = if ([IO.Path]::GetExtension($Path) -in $Suffix, $Suffix.Replace('cmd', 'bat')) { $Path } else { $Path + $Suffix }
    [IO.File]::Delete($Step.Script)
    try { receive $Step.Script $Size } catch { remove $Step.Script; throw }
}

function run {
    $Command = '[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); $ProgressPreference = ''SilentlyContinue''; ' +
        '& $env:HANDOFF_SCRIPT; $Ended = $?; if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit [int](-not $Ended)'
    $env:HANDOFF_SCRIPT = $Step.Script
    $Start = [Diagnostics.ProcessStartInfo]@{
        FileName = if ($Step.Shell) { $Step.Shell } else { find_powershell }
        Arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -Command `"$Command`""
        WorkingDirectory = $PWD.ProviderPath
        UseShellExecute = $false
        RedirectStandardInput = $true
        RedirectStandardOutput = $true
        RedirectStandardError = $true
    }
    $Stdout, $Stderr = [IO.MemoryStream]::new(), [IO.MemoryStream]::new()
    try {
        $Process = [Diagnostics.Process]::Start($Start)
        $Process.StandardInput.Close()
        $Readers = $Process.StandardOutput.BaseStream.CopyToAsync($Stdout), $Process.StandardError.BaseStream.CopyToAsync($Stderr)
        $null = $Process.WaitForExit([int]::MaxValue)
        # A child that the script left running keeps the pipes open.
        $null = [Threading.Tasks.Task]::WaitAll($Readers, 2000)
    } finally {
        remove $Step.Script
    }
    if ($Process.ExitCode -eq 0 -and $Step.Marker) { write_marker $Step.Marker[0] $Step.Marker[1] }
    reply $Process.ExitCode
    reply $Stdout.ToArray()
    reply $Stderr.ToArray()
}

# Files

function locate($Path) {
    $Path = [IO.Path]::GetFullPath((expand $Path)).Replace('\', '/')
    reply $Path
    reply $(if ([IO.Directory]::Exists($Path) -and [IO.Directory]::GetFileSystemEntries($Path)) { 'yes' })
}

function inspect($Owner, $Group) {
    $Files = @($args | Where-Object { [IO.File]::Exists($_) })
    reply_lines @($args | ForEach-Object { if ($_ -cin $Files) { 'file' } elseif ([IO.Directory]::Exists($_)) { 'folder' } else { 'missing' } })
    reply_lines @($Files | ForEach-Object { "- - - - $([IO.FileInfo]::new($_).Length)" })
    reply_lines @($Files | ForEach-Object { (Get-FileHash -LiteralPath $_ -Algorithm SHA256).Hash.ToLower() })
    reply ''
}

function read_file($Path) { reply ([IO.File]::ReadAllBytes($Path)) }
function make_folders { foreach ($Path in $args) { $null = [IO.Directory]::CreateDirectory($Path) } }
function make_stages { make_folders @args }
function limit_new_modes {}

function remove_empty_folders {
    foreach ($Path in $args) { try { [IO.Directory]::Delete($Path) } catch { Write-Verbose $_ } }
}

function replace_file($New, $Path) {
    if ([IO.File]::Exists($Path)) { [IO.File]::Replace($New, $Path, [NullString]::Value) } else { [IO.File]::Move($New, $Path) }
}

function move_into($Folder) {
    foreach ($Path in $args) { replace_file $Path "$Folder/$([IO.Path]::GetFileName($Path))" }
}
