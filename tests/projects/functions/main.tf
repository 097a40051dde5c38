variable "hidden" {
  default   = "x"
  sensitive = true
}

locals {
  greeting = "Hello, $${name}"
  run      = "${uuid()} ${timestamp()}"
}

resource "terraform_data" "first" {
  provisioner "local-exec" {
    command = <<-EOT
      cat > out/values <<'END'
      ${length(bcrypt("a", 4))} ${issensitive(var.hidden)} ${log(8, 2)} ${templatestring(local.greeting, { name = "you" })}
      ${textdecodebase64(textencodebase64("é", "UTF-16LE"), "UTF-16LE")} ${uuidv5("dns", "example.org")}
      ${timeadd("2020-01-31T00:00:00Z", "36h")} ${timecmp("2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00Z")}
      ${0.1 + 0.2} ${true == 1} ${try([for n in ["a"] : tonumber(n)][0], "caught")}
      END
      echo ${local.run} > run
    EOT
  }
}

resource "terraform_data" "second" {
  triggers_replace = terraform_data.first.id
  provisioner "local-exec" {
    command = "echo ${local.run} | cmp - run && echo one value >> out/log"
  }
}
