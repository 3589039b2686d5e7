#!/bin/bash
# The wrong file, on purpose.
echo ready >status.txt
