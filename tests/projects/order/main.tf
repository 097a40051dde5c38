resource "terraform_data" "last" {
  input = local.second
  provisioner "local-exec" {
    command = "echo last >> out/log"
  }
}

locals {
  second = terraform_data.second.id
}

resource "terraform_data" "second" {
  depends_on = [terraform_data.between]
  provisioner "local-exec" {
    command = "echo second >> out/log"
  }
}

resource "terraform_data" "between" {
  input = terraform_data.first.id
}

resource "terraform_data" "first" {
  provisioner "local-exec" {
    command = "echo first >> out/log"
  }
}
