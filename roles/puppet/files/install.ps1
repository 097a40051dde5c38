$ErrorActionPreference = 'Stop'
$folder = New-Item -ItemType Directory (Join-Path ([IO.Path]::GetTempPath()) ([guid]::NewGuid()))
$installer = Join-Path $folder $(if ($env:INSTALLER_EDITION -eq 'enterprise') { 'install.ps1' } else { 'puppet-agent.msi' })
try {
    if ($env:INSTALLER_CA) {
        # curl can trust this CA for one download, whereas .NET needs it in the machine's certificate store.
        # Revocation cannot be checked, because a Puppet CA's certificates name no address for that.
        Set-Content "$folder/ca.pem" $env:INSTALLER_CA
        curl.exe -fsSL --proto-redir =https --ssl-no-revoke --cacert "$folder/ca.pem" -o $installer $env:INSTALLER_URL
        if ($LASTEXITCODE) { exit $LASTEXITCODE }
    } else {
        [Net.ServicePointManager]::SecurityProtocol = 'Tls12'
        (New-Object Net.WebClient).DownloadFile($env:INSTALLER_URL, $installer)
    }
    if ($env:INSTALLER_EDITION -eq 'enterprise') {
        & $installer -PuppetServiceEnsure stopped
        exit $LASTEXITCODE
    }
    $arguments = "/qn /norestart /i `"$installer`" PUPPET_AGENT_STARTUP_MODE=Manual"
    $status = (Start-Process msiexec -ArgumentList $arguments -Wait -PassThru).ExitCode
    # 3010 is a success that asks for a reboot.
    if ($status -notin 0, 3010) { throw "msiexec ended with status $status." }
} finally {
    Remove-Item -Recurse -Force $folder
}
