# Under create_before_destroy, the old machine lives until the steps of all that depends on the new one have run.
locals {
  count_machines = "python count.py ${aws_subnet.main.id}"
}

resource "aws_instance" "web" {
  ami           = data.aws_ami.any.id
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
  provisioner "local-exec" {
    command = "echo configured beside $(${local.count_machines}) >> out/log"
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "record" {
  input = aws_instance.web.id
}

resource "null_resource" "announce" {
  triggers = { web = terraform_data.record.output }
  provisioner "local-exec" {
    command = "echo announced beside $(${local.count_machines}), ${self.triggers.web == aws_instance.web.id} >> out/log"
  }
}
