#!/bin/sh
# For HealthCheckProgram, which takes no arguments. If you have a health check, add this line to it.
PATH=/usr/local/bin:/usr/bin:/bin ueguard collect --spool /var/log/ueguard
