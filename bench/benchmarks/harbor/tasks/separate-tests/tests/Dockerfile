FROM localhost/bash
WORKDIR /app
COPY . /tests/
RUN echo hello >/wanted
