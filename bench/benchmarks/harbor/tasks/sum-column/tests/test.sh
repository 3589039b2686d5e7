#!/bin/bash
if [[ $(cat /app/total.txt) == "$TOTAL" ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
