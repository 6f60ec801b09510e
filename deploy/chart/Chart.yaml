apiVersion: v2
name: kubectl-sparkops
description: Cluster defaults, roles and an optional CronJob for kubectl sparkops
version: 0.3.0
appVersion: 0.3.0
