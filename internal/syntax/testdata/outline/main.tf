terraform {
  required_version = ">= 1.5"
}

# Sizes, for lookup by tier.
variable "sizes" {
  type    = map(string)
  default = { small = "lookup" }
}

locals {
  name = "web-${var.tier}"
}

resource "aws_instance" "web" {
  instance_type = lookup(var.sizes, var.tier)
  user_data     = <<-EOT
    echo ${local.name}
  EOT

  lifecycle {
    create_before_destroy = true
  }
}

data "aws_ami" "base" {}

module "network" {
  source = "./network"
}

output "address" {
  value = aws_instance.web.public_ip
}
