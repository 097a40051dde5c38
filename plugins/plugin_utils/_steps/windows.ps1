# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
#
# The verbs of the folder posix, for Windows PowerShell 5.1 and later. A request starts with $Token and with the payload
# in $Parts[1]. Replies are in base64, which survives code pages and the folding of long lines.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Payload = [IO.MemoryStream]::new([Convert]::FromBase64String($Parts[1]))
$Step = @{}

trap {
    reply $_.Exception.GetBaseException().Message error
    if ($Step.Script) { Remove-Item -LiteralPath $Step.Script -Force -ErrorAction Ignore }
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

function stop($Reason, $Detail) {
    reply "$Reason $Detail" stop
    finish
    exit 0
}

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
    $Literal -or (Get-Item -Path $Path -Force -ErrorAction Ignore)
}

function stop_if_exists($Pattern) { if (exists $Pattern) { stop exists $Pattern } }
function stop_unless_exists($Pattern) { if (-not (exists $Pattern)) { stop absent $Pattern } }

# An empty path stands for the script.
function append($Path, [int]$Size) {
    if (-not $Path) { $Path = $Step.Script }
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

function read_joined($Path) { if ([IO.File]::Exists($Path)) { -join [IO.File]::ReadAllLines($Path) } else { '' } }

function expect_marker($Name, $Expected) {
    $Text = read_joined (find_marker $Name)
    if ($Text -cne $Expected) { stop marker $Text }
}

function list_markers($Kind) {
    $Folder = find_marker $Kind
    $Files = @(if ([IO.Directory]::Exists($Folder)) { [IO.Directory]::GetFiles($Folder) })
    reply_lines @($Files | ForEach-Object { "$Kind/$([IO.Path]::GetFileName($_)) $(read_joined $_)" })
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

# The lock is a file that is open without sharing, which ends with the process. Between two scripts of a task no process
# is left, so the file then holds the task's token and the time until which it is reserved.

function take_lock($Name) {
    try { prepare_marker $Name } catch { return }  # It is called again once the step is known to be due.
    try {
        $Step.Lock = [IO.File]::Open("$(find_marker $Name).lock", 'OpenOrCreate', 'ReadWrite', 'None')
    } catch [IO.IOException] {
        # Windows reports a sharing violation, and other systems EWOULDBLOCK.
        if (($_.Exception.GetBaseException().HResult -band 0xFFFF) -notin 32, 11) { throw }
        stop locked ''
    }
    $Holder, $Until = [Text.Encoding]::ASCII.GetString([IO.BinaryReader]::new($Step.Lock).ReadBytes(100)).Split(' ')
    if ($Holder -ne $Token -and [long]$Until -gt [DateTime]::UtcNow.Ticks) { stop locked '' }
    $Step.Lock.SetLength(0)
}

function pass_lock_on_success([int]$Seconds) { $Step.LockSeconds = $Seconds }

function pass_lock_on {
    $Bytes = [Text.Encoding]::ASCII.GetBytes("$Token $([DateTime]::UtcNow.AddSeconds($Step.LockSeconds).Ticks)")
    $Step.Lock.Write($Bytes, 0, $Bytes.Length)
    $Step.Lock.Flush()
}

# Scripts

function place_script($Suffix, $Path) {
    $Path = if ($Path) { expand $Path } else { [IO.Path]::GetTempPath() + "handoff-$Token" }
    # Windows goes by the suffix to run it.
    $Step.Script = if ([IO.Path]::GetExtension($Path) -in $Suffix, $Suffix.Replace('cmd', 'bat')) { $Path } else { $Path + $Suffix }
    [IO.File]::Delete($Step.Script)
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
    if ($Process.ExitCode -eq 0 -and $Step.LockSeconds) { pass_lock_on }
    reply $Process.ExitCode
    reply $Stdout.ToArray()
    reply $Stderr.ToArray()
}

# Files

function kind_of($Path) { if ([IO.File]::Exists($Path)) { 'file' } elseif ([IO.Directory]::Exists($Path)) { 'folder' } else { 'missing' } }

function locate($Path) {
    $Path = [IO.Path]::GetFullPath((expand $Path)).Replace('\', '/')
    reply $Path
    reply $(if ([IO.Directory]::Exists($Path) -and [IO.Directory]::GetFileSystemEntries($Path)) { 'yes' })
    $Step.Root = $Path.TrimEnd('/')
    # Neither a drive nor a share can be made, so the list ends below it.
    reply_lines @(for ($Folder = [IO.DirectoryInfo]::new($Path).Parent; $Folder.Parent; $Folder = $Folder.Parent) {
        $Folder.FullName.Replace('\', '/')
        kind_of $Folder.FullName
    })
}

function inspect($Owner, $Group) {
    $Paths = @($args | ForEach-Object { if ($_ -or $Step.Root.Contains('/')) { $Step.Root + $_ } else { $Step.Root + '/' } })
    $Files = @($Paths | Where-Object { [IO.File]::Exists($_) })
    reply_lines @($Paths | ForEach-Object { kind_of $_ })
    reply_lines @($Files | ForEach-Object { "- - - - $([IO.FileInfo]::new($_).Length)" })
    reply_lines @($Files | ForEach-Object { (Get-FileHash -LiteralPath $_ -Algorithm SHA256).Hash.ToLower() })
    reply ''
}

function read_file($Path) { reply ([IO.File]::ReadAllBytes($Path)) }
function make_folders { foreach ($Path in $args) { $null = [IO.Directory]::CreateDirectory($Path) } }
function make_stages { make_folders @args }
function use_stages { $Step.Stages += @($args | ForEach-Object { "$_/.handoff-upload-$Token" }) }
function remove_stages { foreach ($Stage in $Step.Stages) { remove $Stage } }

# Windows ends a session's processes with it, so none can wait for the next request.
function pass_stages_on {}

function remove_empty_folders {
    foreach ($Path in $args) { try { [IO.Directory]::Delete($Path) } catch { Write-Verbose $_ } }
}

function replace_file($New, $Path) {
    if ([IO.File]::Exists($Path)) { [IO.File]::Replace($New, $Path, [NullString]::Value) } else { [IO.File]::Move($New, $Path) }
}

function move_into($Folder) {
    foreach ($Path in $args) {
        $Goal = "$Folder/$([IO.Path]::GetFileName($Path))"
        if (-not [IO.Directory]::Exists($Path)) {
            replace_file $Path $Goal
        } elseif ([IO.Directory]::Exists($Goal)) {
            foreach ($Entry in [IO.Directory]::GetFileSystemEntries($Path)) { move_into $Goal $Entry }
        } else {
            [IO.Directory]::Move($Path, $Goal)
        }
    }
}
