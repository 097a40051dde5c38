---
chef_environment: _default
chef_attributes_json: {}
chef_use_policyfile: false
chef_policy_name: ""
chef_policy_group: ""
chef_named_run_list: ""
chef_skip_install: false
chef_installer_url: ""
chef_version: ""
chef_channel: stable
chef_prevent_sudo: false
chef_skip_register: false
chef_recreate_client: false
chef_fetch_chef_certificates: false
chef_vault_json: {}
chef_secret_key: ""
chef_client_options: []
chef_disable_reporting: false
chef_http_proxy: ""
chef_https_proxy: ""
chef_no_proxy: []
chef_ohai_hints: []
chef_log_to_file: false
chef_max_retries: 0
chef_wait_for_retry: 30
chef_retry_on_exit_code: [35, 37, 213]
