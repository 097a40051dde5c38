variable "peers" { default = ["192.0.2.1"] }

resource "aws_instance" "app" {
  connection {
    host = "${self.private_ip}"
  }

  provisioner "salt-masterless" {
    "local_state_tree" = "states"
    skip_bootstrap     = true
  }

  provisioner "chef" {
    node_name       = "app-${self.id}"
    server_url      = "https://chef.example.com/organizations/shop"
    user_name       = "deployer"
    user_key        = "${file("deployer.pem")}"
    run_list        = ["role[app]"]
    attributes_json = <<EOF
{"address": "${self.private_ip}"}
EOF
    on_failure = "continue"
  }

  provisioner "habitat" {
    accept_license     = true
    peers              = "${var.peers}"
    builder_auth_token = "marked-token"

    service {
      name = "core/redis"
    }

    service {
      name = "shop/app"

      bind {
        alias   = "cache"
        service = "redis"
        group   = "default"
      }
    }
  }
}

resource "null_resource" "agents" {
  count = "${length(var.peers)}"

  provisioner "puppet" {
    server = "puppet.example.com"

    extension_requests {
      pp_role = "database"
    }

    connection {
      host = "${var.peers[count.index]}"
    }
  }
}
