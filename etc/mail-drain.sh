#!/bin/sh
# For [drain] program: mails the evidence for each drain, with the DIMM's serial for the vendor.
ueguard explain -- "$UEGUARD_NODE" | mail -s "$UEGUARD_NODE drained: $UEGUARD_REASON" root
