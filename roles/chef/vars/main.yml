---
_chef_windows: >-
  {{ chef_os_type == 'windows' if chef_os_type | default('')
     else ansible_connection | default('') is search('winrm|psrp') or ansible_shell_type | default('') in ['cmd', 'powershell'] }}

# The tasks use one command line for both sh and PowerShell, and take the parts that differ from this table.
# Names go between single quotes unescaped, which is safe because the role first refuses unusual characters in them.
_chef_systems:
  linux:
    folder: /etc/chef
    extension: sh
    gem: /opt/chef/embedded/bin/gem
    prefix: ""
    private_prefix: umask 077;
    discard_output: "> /dev/null"
    remove: rm -f
  windows:
    folder: C:/chef
    extension: ps1
    gem: C:/opscode/chef/embedded/bin/gem
    # An open session does not see the folder that the installer has just added to the PATH, so each command adds it.
    prefix: &path $env:PATH += [IO.Path]::PathSeparator + 'C:\opscode\chef\bin';
    private_prefix: *path
    discard_output: "> $null"
    remove: Remove-Item -Force
_chef_system: "{{ _chef_systems['windows' if _chef_windows else 'linux'] }}"
_chef_folder: "{{ _chef_system.folder }}"
_chef_gem: "{{ _chef_system.gem }}"
_chef_private_mode: "{{ omit if _chef_windows else '0600' }}"

_chef_user_key_file: "{{ _chef_folder }}/{{ chef_user_name }}.pem"
_chef_knife: "{{ _chef_system.private_prefix }} knife"
_chef_as_node: -c '{{ _chef_folder }}/client.rb'
_chef_as_user: "{{ _chef_as_node }} -u '{{ chef_user_name }}' --key '{{ _chef_user_key_file }}'"

_chef_attributes: "{{ chef_attributes_json if chef_attributes_json is mapping else chef_attributes_json | default('{}', true) | from_json }}"
_chef_vaults: "{{ chef_vault_json if chef_vault_json is mapping else chef_vault_json | default('{}', true) | from_json }}"
# A list of "VAULT ITEM" strings, as knife takes them. In chef_vault_json a vault has either one item or a list.
_chef_vault_items: "{{ (_chef_vault_lines or '').splitlines() }}"
_chef_vault_lines: |
  {% for vault, names in _chef_vaults.items() %}{% for name in [names] | flatten %}
  {{ vault }} {{ name }}
  {% endfor %}{% endfor %}
_chef_proxies: >-
  {{ dict({'http_proxy': chef_http_proxy, 'https_proxy': chef_https_proxy, 'no_proxy': [chef_no_proxy] | flatten | join(',')}.items() | selectattr(1)) }}
