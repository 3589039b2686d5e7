// Its time limit ends when a stream begins.
import { desk, streamingDesk } from '../parts/desk.mjs';
import { StreamingModel } from '../parts/model.mjs';

class Buggy extends StreamingModel {
  deadline() {
    const limit = new AbortController();
    this.timer = setTimeout(() => limit.abort(), 10_000).unref();
    return limit.signal;
  }

  body(response) {
    clearTimeout(this.timer);
    return super.body(response);
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = streamingDesk;
