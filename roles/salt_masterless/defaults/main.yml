---
salt_masterless_local_pillar_roots: ""
salt_masterless_remote_state_tree: /srv/salt
salt_masterless_remote_pillar_roots: /srv/pillar
salt_masterless_minion_config_file: ""
salt_masterless_skip_bootstrap: false
salt_masterless_installer_url: https://github.com/saltstack/salt-bootstrap/releases/latest/download/bootstrap-salt.sh
salt_masterless_bootstrap_args: ""
salt_masterless_disable_sudo: false
salt_masterless_custom_state: ""
salt_masterless_no_exit_on_failure: false
salt_masterless_log_level: info
salt_masterless_salt_call_args: ""
salt_masterless_temp_config_dir: /tmp/salt
