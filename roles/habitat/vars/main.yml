---
_habitat_tokens_file: /hab/sup/default/tokens.env
_habitat_tokens:
  HAB_AUTH_TOKEN: "{{ habitat_builder_auth_token }}"
  HAB_SUP_GATEWAY_AUTH_TOKEN: "{{ habitat_gateway_auth_token }}"

# The first lines of every script that calls hab.
_habitat_script_header: |
  set -ae
  HAB_NONINTERACTIVE=true
  HAB_NOCOLORING=true
  {{ 'HAB_LICENSE=accept-no-persist' if habitat_accept_license | bool else '' }}
  if [ -f {{ _habitat_tokens_file }} ]; then . {{ _habitat_tokens_file }}; fi
  set +a

_habitat_supervisor: "{{ ['core/hab-sup', habitat_version] | select | join('/') | quote }}"
_habitat_remote_option: "{{ '--remote-sup ' ~ habitat_listen_ctl | quote if habitat_listen_ctl else '' }}"
_habitat_flags: "{{ lookup('ansible.builtin.template', 'supervisor_flags.j2').splitlines() | select | join(' ') }}"
