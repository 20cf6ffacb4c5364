/**
 * - `fatal`: asking again cannot help, as with a bad key or an unknown model.
 * - `outage`: the provider kept failing for as long as it was allowed to.
 * - `overflow`: the conversation does not fit the context window.
 * - `aborted`: the caller's signal fired.
 * - `invalid`: the model kept answering in a form that could not be used.
 */
export type ModelErrorKind = "fatal" | "outage" | "overflow" | "aborted" | "invalid";

/** A model call that gave no usable reply. The message is redacted and quotes the provider. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly kind: ModelErrorKind;
  /** The HTTP status of the last request, if it got that far. */
  readonly status: number | undefined;

  constructor(kind: ModelErrorKind, message: string, status?: number) {
    super(message);
    this.kind = kind;
    this.status = status;
  }
}
