# Web machines behind a load balancer. The script `lab` makes real whatever is in the state.

terraform {
  backend "local" {
    path = "../../shop-lab/terraform.tfstate"
  }
}

variable "image" {
  type = string
}

variable "machines" {
  default = 3
}

# In your repository this would be an `aws_instance` or the like.
resource "terraform_data" "web" {
  count            = var.machines
  triggers_replace = var.image
  input = {
    name = "web-${count.index}"
    tags = { Role = "web", Image = var.image }
    # As in a cloud, each machine gets some free address when it is made.
    address = cidrhost("127.0.0.0/8", parseint(substr(uuid(), 0, 6), 16))
  }

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [input.address]
  }
}

# And this an `aws_lb_target_group_attachment`.
resource "terraform_data" "attachment" {
  count            = var.machines
  triggers_replace = terraform_data.web[count.index].id
  input            = { balancer = "shop", target = terraform_data.web[count.index].id }

  lifecycle {
    create_before_destroy = true
  }
}
