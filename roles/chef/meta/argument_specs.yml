---
argument_specs:
  main:
    short_description: Install Chef Infra Client, register the node and converge it
    description:
      - Replaces Terraform's C(chef) provisioner. Its arguments keep their names, after the prefix C(chef_).
      - A node that has its C(client.pem) counts as registered. Delete that file to register it again.
      - The user's key is removed from the target after a failure too. If the connection is lost, the next run removes
        it.
      - The exit codes of O(chef_retry_on_exit_code) count as success. The run reports a change unless Chef says that it
        updated no resource.
      - Unlike the provisioner, the role never opens C(/etc/chef) to other users, and keeps C(client.pem) private. On
        Windows the folder is C(C:/chef), and only administrators can read it.
    author: The handoff.terraform maintainers
    options:
      chef_node_name:
        description: The name of the node and of its client on the Chef server.
        type: str
        required: true
      chef_server_url:
        description: The address of the Chef server, with the organization's path.
        type: str
        required: true
      chef_user_name:
        description: The Chef user who registers the node and gives it access to vaults.
        type: str
        required: true
      chef_user_key:
        description: The contents of that user's private key. It is on the target only while it is needed.
        type: str
        required: true
        no_log: true
      chef_run_list:
        description: Recipes and roles. Required, though it may be empty, unless O(chef_use_policyfile) is set.
        type: list
        elements: str
      chef_environment:
        description: The node's environment. Not used with a policyfile.
        type: str
        default: _default
      chef_attributes_json:
        description: Node attributes for C(first-boot.json), as a map or as JSON text.
        type: json
      chef_use_policyfile:
        description: Use O(chef_policy_name) and O(chef_policy_group) in place of a run list and an environment.
        type: bool
        default: false
      chef_policy_name:
        description: The policy to apply.
        type: str
      chef_policy_group:
        description: The group that selects the policy's revision.
        type: str
      chef_named_run_list:
        description: One of the policy's named run lists.
        type: str
      chef_skip_install:
        description: Never run the installer. It is not run anyway where C(chef-client) is found.
        type: bool
        default: false
      chef_installer_url:
        description:
          - The install script. Its default is C(https://omnitruck.chef.io/install.sh), or C(install.ps1) on Windows.
        type: str
      chef_version:
        description: The version to install. The default is the latest.
        type: str
      chef_channel:
        description: The release channel to install from.
        type: str
        default: stable
      chef_os_type:
        description: The target's system. The default is V(windows) for WinRM, PSRP or a Windows shell type.
        type: str
        choices: [linux, windows]
      chef_prevent_sudo:
        description: Work as the login user, without C(become).
        type: bool
        default: false
      chef_skip_register:
        description: Never register the node. A node that has its C(client.pem) is not registered again anyway.
        type: bool
        default: false
      chef_recreate_client:
        description: When registering, replace a client of the same name. Otherwise such a client is an error.
        type: bool
        default: false
      chef_fetch_chef_certificates:
        description: Trust the certificate that the Chef server presents at registration (C(knife ssl fetch)).
        type: bool
        default: false
      chef_vault_json:
        description: The vault items that the node may read, as a map or JSON text from vault to item or list of items.
        type: json
      chef_secret_key:
        description: The contents of the key for encrypted data bags.
        type: str
        no_log: true
      chef_client_options:
        description: Lines of Ruby for the end of C(client.rb), such as C(chef_license 'accept').
        type: list
        elements: str
      chef_ssl_verify_mode:
        description: The setting of that name in C(client.rb).
        type: str
        choices: [verify_none, verify_peer, ":verify_none", ":verify_peer"]
      chef_disable_reporting:
        description: Send no data to Chef Reporting.
        type: bool
        default: false
      chef_http_proxy:
        description: The proxy for HTTP, for the installer and for Chef.
        type: str
      chef_https_proxy:
        description: The proxy for HTTPS, for the installer and for Chef.
        type: str
      chef_no_proxy:
        description: Hosts to reach without a proxy.
        type: list
        elements: str
      chef_ohai_hints:
        description: Files on the controller to install as Ohai hints.
        type: list
        elements: str
      chef_log_to_file:
        description: Keep the output of C(chef-client) in C(logfiles/<node name>) beside the playbook.
        type: bool
        default: false
      chef_max_retries:
        description: How many more times to run C(chef-client) after one of O(chef_retry_on_exit_code).
        type: int
        default: 0
      chef_wait_for_retry:
        description: Seconds between those runs.
        type: int
        default: 30
      chef_retry_on_exit_code:
        description: The exit codes that call for another run.
        type: list
        elements: int
        default: [35, 37, 213]
