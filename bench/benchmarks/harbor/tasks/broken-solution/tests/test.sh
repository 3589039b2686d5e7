#!/bin/bash
if grep -q ready /app/state.txt; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
