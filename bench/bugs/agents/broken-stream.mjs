// If a stream ends early with some text, it takes that text for a finished turn.
import { desk, streamingDesk } from '../parts/desk.mjs';
import { StreamingModel } from '../parts/model.mjs';

class Buggy extends StreamingModel {
  async body(response) {
    let text = '';
    try {
      for await (const piece of response.body.pipeThrough(new TextDecoderStream())) text += piece;
    } catch (error) {
      if (!text) throw error;
    }
    return text;
  }

  choiceIn(text) {
    const choice = super.choiceIn(text);
    const { content } = choice.message;
    return choice.finish_reason || !content ? choice : { message: { content }, finish_reason: 'stop' };
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = streamingDesk;
