FROM localhost/bash
RUN mkdir -p /srv/site && echo open >/srv/site/index.html
WORKDIR /srv
USER nobody
