FROM localhost/bash
WORKDIR /app
