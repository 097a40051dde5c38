---
puppet_server_user: root
puppet_use_sudo: true
puppet_autosign: true
puppet_open_source: true
puppet_skip_install: false
puppet_installer_url: ""
puppet_installer_ca: ""
puppet_certname: ""
puppet_extension_requests: {}
puppet_custom_attributes: {}
puppet_environment: production
puppet_bolt_timeout: 5m
