terraform {
  required_providers {
    ansible = { source = "registry.terraform.io/ansible/ansible" }
  }
}

action "ansible_playbook_run" "web" {
  count = 2
  config {
    playbooks        = ["${path.module}/site.yml"]
    inventories      = [jsonencode({ web = { hosts = { (local.hosts[count.index]) = { ansible_port = var.port } } } })]
    user             = var.user
    private_key_file = var.key
    tags             = ["wanted"]
    extra_vars       = { word = "number-${count.index}" }
    extra_vars_files = ["settings.yml"]
  }
}

resource "terraform_data" "web" {
  count = 2
  lifecycle {
    action_trigger {
      events    = [after_create]
      condition = count.index > 0
      actions   = [action.ansible_playbook_run.web[count.index]]
    }
  }
}
