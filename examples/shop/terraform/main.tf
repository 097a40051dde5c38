# Three web machines in the lab. In your repository these would be `aws_instance` or the like.

terraform {
  backend "local" {
    path = "../../shop-lab/terraform.tfstate"
  }
}

variable "image" {
  type = string
}

variable "network" {
  description = "The lab's addresses are 127.NETWORK.x.y."
  default     = 30
}

resource "terraform_data" "web" {
  count            = 3
  triggers_replace = var.image
  input = {
    name    = "web-${count.index}"
    address = "127.${var.network}.${parseint(substr(md5(var.image), 0, 2), 16)}.${count.index + 1}"
    tags    = { Role = "web", Image = var.image }
  }

  provisioner "local-exec" {
    command = "../lab boot ${self.input.name} ${self.input.address} ${self.input.tags.Image}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "../lab halt ${self.input.name}"
  }
}
