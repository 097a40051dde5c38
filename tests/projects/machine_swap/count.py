"""Prints how many machines run in a subnet."""

import sys

import boto3

filters = [{"Name": "subnet-id", "Values": sys.argv[1:]}, {"Name": "instance-state-name", "Values": ["running"]}]
print(len(boto3.client("ec2", "eu-west-1").describe_instances(Filters=filters)["Reservations"]))
