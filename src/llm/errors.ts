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
  /** The server refused the request's shape, not its key, model or account: a plainer request may pass. */
  readonly badRequest: boolean;

  constructor(kind: ModelErrorKind, message: string, options: { badRequest?: boolean } = {}) {
    super(message);
    this.kind = kind;
    this.badRequest = options.badRequest ?? false;
  }
}
