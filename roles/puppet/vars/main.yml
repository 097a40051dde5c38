---
_puppet_windows: >-
  {{ puppet_os_type == 'windows' if puppet_os_type | default('')
     else ansible_connection | default('') is search('winrm|psrp') or ansible_shell_type | default('') in ['cmd', 'powershell'] }}

# The tasks use one command line for both sh and PowerShell, and take the parts that differ from this table.
# Names go between single quotes unescaped, which is safe because the role first refuses unusual characters in them.
_puppet_systems:
  linux:
    prefix: PATH=$PATH:/opt/puppetlabs/bin;
    installed: if command -v puppet > /dev/null; then echo True; fi
    exists: if [ -e "$CERTIFICATE" ]; then echo True; fi
    install: install.sh
    open_source: https://raw.githubusercontent.com/puppetlabs/install-puppet/main/install.sh
    enterprise: https://{{ puppet_server }}:8140/packages/current/install.bash
  windows:
    prefix: $env:PATH += [IO.Path]::PathSeparator + "$env:ProgramFiles\Puppet Labs\Puppet\bin";
    installed: "[bool](Get-Command puppet -ErrorAction Ignore)"
    exists: Test-Path -LiteralPath $env:CERTIFICATE
    install: install.ps1
    open_source: https://downloads.puppetlabs.com/windows/puppet8/puppet-agent-x64-latest.msi
    enterprise: https://{{ puppet_server }}:8140/packages/current/install.ps1
_puppet_system: "{{ _puppet_systems['windows' if _puppet_windows else 'linux'] }}"
_puppet_edition: "{{ 'open_source' if puppet_open_source | bool else 'enterprise' }}"
_puppet_command: "{{ _puppet_system.prefix }} puppet"

_puppet_settings: "{{ _puppet_printed.stdout | from_json }}"
_puppet_wanted:
  server: "{{ puppet_server }}"
  environment: "{{ puppet_environment }}"
  certname: "{{ (puppet_certname or _puppet_settings.certname) | lower }}"
