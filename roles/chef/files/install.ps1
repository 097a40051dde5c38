$ErrorActionPreference = 'Stop'
[Net.ServicePointManager]::SecurityProtocol = 'Tls12'
$proxy = @($env:https_proxy, $env:http_proxy) -ne $null | Select-Object -First 1
$client = New-Object Net.WebClient
if ($proxy) {
    $direct = "$env:no_proxy".Split(',') -ne '' | ForEach-Object { [regex]::Escape($_.TrimStart('*')) }
    $client.Proxy = New-Object Net.WebProxy $proxy, $true, ([string[]]$direct)
}
Invoke-Expression $client.DownloadString($env:INSTALLER_URL)
$version = if ($env:INSTALLER_VERSION) { $env:INSTALLER_VERSION } else { 'latest' }
Install-Project -project chef -channel $env:INSTALLER_CHANNEL -version $version
