// A scripted model, not a real one: it takes these steps in order, whatever their results.
// Codex offers its default model one tool, `exec`, which runs JavaScript that calls the others.
const note = { name: 'greeting.txt', entityType: 'file', observations: ['Fixed a typo.'] };
const programs = [
  `text(await tools.exec_command({ cmd: 'sed s/Helo/Hello/ greeting.txt > fixed && mv fixed greeting.txt' }))`,
  `text(await tools.mcp__memory__create_entities(${JSON.stringify({ entities: [note] })}))`,
];

export default ({ messages }) => {
  const program = programs[messages.filter(({ role }) => role === 'tool').length];
  return program ? { toolCalls: [{ name: 'exec', arguments: program }] } : { text: 'Fixed and noted.' };
};
