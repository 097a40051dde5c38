if (Get-Command chef-client, C:\opscode\chef\bin\chef-client.bat -ErrorAction Ignore) { 'installed' }
if ((Get-Item "$env:CHEF_FOLDER/client.pem" -ErrorAction Ignore).Length) { 'registered' }
