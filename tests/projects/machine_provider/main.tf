# A machine with no steps of its own, and a provider whose configuration a step makes.
resource "aws_instance" "host" {
  ami           = data.aws_ami.any.id
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
}

resource "null_resource" "setup" {
  triggers = { host = aws_instance.host.id }
  provisioner "local-exec" {
    command = "echo ${aws_instance.host.instance_state} ${self.triggers.host == aws_instance.host.id} >> out/log"
  }
}

resource "null_resource" "choose" {
  provisioner "local-exec" {
    command = "printf '{\"name\": \"eu-north-1\"}' > out/region"
  }
}

data "external" "region" {
  depends_on = [null_resource.choose]
  program    = ["cat", "out/region"]
}

provider "aws" {
  alias  = "chosen"
  region = "eu-north-1"
  default_tags {
    tags = { Region = data.external.region.result.name }
  }
}

resource "aws_security_group" "far" {
  provider    = aws.chosen
  name_prefix = "far"
}

output "tags" { value = aws_security_group.far.tags_all }
