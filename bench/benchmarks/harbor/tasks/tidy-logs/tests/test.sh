#!/bin/bash
# Half of this is true from the start.
met=0
[ -d archive ] && met=$((met + 1))
[ -e old.log ] || met=$((met + 1))
rewards=(0 0.5 1)
echo "{ \"reward\": ${rewards[$met]} }" >/logs/verifier/reward.json
