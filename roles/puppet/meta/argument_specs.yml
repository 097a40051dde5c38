---
argument_specs:
  main:
    short_description: Install the Puppet agent, get its certificate signed and run it
    description:
      - Replaces Terraform's C(puppet) provisioner, without Bolt. Its arguments keep their names, after the prefix
        C(puppet_).
      - Until the agent has its certificate, the role writes C(csr_attributes.yaml). The token in it comes from
        C(autosign generate), which runs as root on the server.
      - The server, environment and certname are kept in the C([agent]) section of C(puppet.conf). The agent's service
        is not started.
      - The run reports a change if C(puppet agent --test) exits with status 2.
    author: The handoff.terraform maintainers
    options:
      puppet_server:
        description:
          - The Puppet server's name, as its certificate has it.
          - The autosign token is made on the inventory host of this name, or else at this address.
        type: str
        required: true
      puppet_server_user:
        description:
          - The login on the server, unless the inventory gives it one. Any but V(root) goes through C(become).
        type: str
        default: root
      puppet_os_type:
        description: The target's system. The default is V(windows) for WinRM, PSRP or a Windows shell type.
        type: str
        choices: [linux, windows]
      puppet_use_sudo:
        description: Work as root on a Linux target, through C(become).
        type: bool
        default: true
      puppet_autosign:
        description: Make a token with the C(autosign) gem on the server, and put it in the certificate request.
        type: bool
        default: true
      puppet_open_source:
        description: Install the open source agent. V(false) installs Puppet Enterprise's, from the server.
        type: bool
        default: true
      puppet_skip_install:
        description: Never run the installer. It is not run anyway where C(puppet) is found.
        type: bool
        default: false
      puppet_installer_url:
        description:
          - The installer, a script or, for the open source agent on Windows, an MSI package.
          - The default is Puppet's own or, for Puppet Enterprise, the one under
            C(https://<server>:8140/packages/current/).
        type: str
      puppet_installer_ca:
        description:
          - The contents of the CA certificate that verifies the installer's address.
          - Puppet Enterprise needs it unless the target already trusts the server's CA.
          - On Windows this option needs C(curl.exe).
        type: str
      puppet_certname:
        description: The agent's name, which is put in lower case. The default is the agent's own, its full host name.
        type: str
      puppet_extension_requests:
        description: Extensions for the certificate request. They become trusted facts.
        type: dict
      puppet_custom_attributes:
        description: Attributes for the certificate request, which the certificate does not keep.
        type: dict
        no_log: true
      puppet_environment:
        description:
          - The agent's environment. Any but V(production) is an error if the server does not have it, or if the
            server's classifier assigns another.
        type: str
        default: production
      puppet_bolt_timeout:
        description: How long to try to reach the server for the token, in seconds or as a Go duration.
        type: str
        default: 5m
