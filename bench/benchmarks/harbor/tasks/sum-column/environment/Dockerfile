FROM localhost/bash
WORKDIR /app
COPY sales.csv .
