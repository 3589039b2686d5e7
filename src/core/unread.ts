import type { Acceptance, Diagnostic } from './diagnostic.ts';
import type { Step } from './step.ts';

/** One for each route with a part that was not read. They doubt nothing, since the checks that need it give `unknown`. */
export function unreadDiagnostics(steps: readonly Step[]): Diagnostic[] {
  const bySubject = new Map(steps.filter(({ unread }) => unread).map((step) => [subjectOf(step), step]));
  return [...bySubject].map(([subject, { unread, service }]) => ({
    code: 'unread-calls',
    subject,
    message: `Seatrial could not read ${unread}${service ? `, in ${subject} on "${service}"` : ''}. A tool call may be in it, so no check can pass on the absence of one.`,
    next: service
      ? "Have the agent use a model API that Seatrial reads, or check the tool's own requests by their route. If this route holds no tool call, accept it."
      : 'Export the results again, whole.',
    doubts: [],
  }));
}

/** The steps as checks see them, once the user has accepted that some routes hold no tool call. */
export function withAccepted(steps: readonly Step[], accept: readonly Acceptance[] = []): Step[] {
  const isAccepted = (step: Step): boolean =>
    accept.some(({ code, subject }) => code === 'unread-calls' && subject === subjectOf(step));
  return steps.map((step) => (step.unread && isAccepted(step) ? { ...step, unread: undefined } : step));
}

/** Ids differ in each trial, so `*` stands for them. */
function subjectOf({ name }: Step): string {
  return name.replace(/(?<=\/)(?=[^/:]*\d)[\w-]{8,}(?=\/|$)/g, '*');
}
