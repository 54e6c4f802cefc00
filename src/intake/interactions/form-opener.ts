import type { ModalView } from "@slack/types";
import { codeOf } from "../../slack/errors.js";
import { Refusal } from "../../support/errors.js";
import { COMMAND } from "../../view/refusals/refusals.js";
import { checkingForm } from "../../view/slow-slack.js";
import type { Intake } from "../context.js";

async function openForm({ slack }: Intake, triggerId: string, view: ModalView): Promise<string | undefined> {
  const opened = await slack
    .call("views.open", (web) => web.views.open({ trigger_id: triggerId, view }), { once: true })
    .catch((cause) => Promise.reject(new Refusal(COMMAND.formNotOpened, { cause })));
  return opened.view?.id;
}

/** False if the person has closed it. */
function updateForm({ slack }: Intake, viewId: string, view: ModalView): Promise<boolean> {
  return slack
    .call("views.update", (web) => web.views.update({ view_id: viewId, view }))
    .then(
      () => true,
      (error) => (codeOf(error) === "not_found" ? false : Promise.reject(error)),
    );
}

/** The one form that a press can show. */
export interface FormOpener {
  /** Whether it has been opened, or tried. */
  readonly isUsed: boolean;
  /** Opens it, or replaces what it shows. False if the person has closed it. */
  show(form: ModalView): Promise<boolean>;
  /** Opens it with a placeholder if the work that gives its content is slow. */
  during<T>(work: Promise<T>): Promise<T>;
}

/** `viewId` is that of the form in which the press was made, if any. */
export function createFormOpener(intake: Intake, triggerId: string, viewId?: string): FormOpener {
  let opening = viewId ? Promise.resolve<string | undefined>(viewId) : undefined;
  return {
    get isUsed() {
      return !!opening;
    },
    async show(form) {
      const isFirst = !opening;
      opening ??= openForm(intake, triggerId, form);
      const id = await opening;
      return isFirst || (!!id && updateForm(intake, id, form));
    },
    during(work) {
      const timer = setTimeout(() => {
        opening ??= openForm(intake, triggerId, checkingForm());
        // `show` reports it.
        opening.catch(() => {});
      }, intake.timing.placeholderMs);
      return work.finally(() => clearTimeout(timer));
    },
  };
}
