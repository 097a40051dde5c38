resource "aws_instance" "web" {
  count         = 2
  ami           = data.aws_ami.any.id
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.main.id
  private_ip    = local.hosts[count.index]
  tags          = { Name = "web", Port = var.port, User = var.user, Key = var.key }
  connection {
    host        = coalesce(self.public_ip, self.private_ip)
    port        = self.tags.Port
    user        = self.tags.User
    private_key = file(self.tags.Key)
  }
  provisioner "remote-exec" {
    inline = ["echo ${self.private_ip} ${self.instance_type} ${count.index} ${aws_subnet.main.cidr_block} >> log"]
  }
  provisioner "local-exec" {
    command = "echo ${self.tags["Name"]} > out/${self.private_ip}"
  }
  provisioner "remote-exec" {
    when   = destroy
    inline = ["echo ${self.private_ip} leaves >> log"]
  }
}

resource "null_resource" "cluster" {
  count    = length(aws_instance.web)
  triggers = { members = join(",", aws_instance.web[*].id) }
  connection {
    host        = aws_instance.web[count.index].private_ip
    port        = var.port
    user        = var.user
    private_key = file(var.key)
  }
  provisioner "remote-exec" {
    inline = ["echo peers ${join(" ", aws_instance.web[*].private_ip)} >> log"]
  }
}

resource "aws_sqs_queue" "jobs" {
  count = 0
  provisioner "local-exec" {
    command = "touch out/never"
  }
}

resource "aws_security_group" "rules" {
  for_each = toset(["a", "b"])
  name     = "rules-${each.key}"
  vpc_id   = aws_vpc.main.id
  provisioner "local-exec" {
    command = "echo ${self.name} > out/${each.value}"
  }
}
