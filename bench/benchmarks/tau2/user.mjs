// A scripted model for tau2's user. It asks once, and leaves after the agent's reply.
export default ({ messages }) => ({
  text: messages.some(({ role }) => role === 'assistant')
    ? '###STOP###'
    : 'Hello, I need help with my account.',
});
