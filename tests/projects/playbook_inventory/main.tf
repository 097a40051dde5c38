variable "release" { default = "one" }

resource "terraform_data" "inventory" {
  provisioner "local-exec" {
    command = <<-EOT
      cat > ansible/hosts <<END
      [web]
      front ansible_host=${local.hosts[0]}
      [db]
      back ansible_host=${local.hosts[1]}
      [all:vars]
      ansible_port=${var.port}
      END
    EOT
  }
}

resource "terraform_data" "configure" {
  depends_on       = [terraform_data.inventory]
  triggers_replace = var.release

  provisioner "local-exec" {
    working_dir = "${path.module}/ansible"
    command     = <<-EOT
      ansible-playbook --user=${var.user} \
        --extra-vars '${jsonencode({ release = var.release, ports = [80, 443] })}' \
        -e @settings.yml --skip-tags never_here --limit web site.yml
    EOT
    environment = {
      ANSIBLE_CONFIG           = "ansible.cfg"
      ANSIBLE_PRIVATE_KEY_FILE = var.key
      COLOUR                   = "deep blue"
    }
  }
}
