#!/bin/bash
# Only this image has /wanted, and only the artifact comes from the agent.
if [[ $(./greet) == "$(cat /wanted)" && -e /wanted && ! -e scratch ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
