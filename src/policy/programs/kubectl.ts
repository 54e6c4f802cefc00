import { anyText, type Check, matching, type Program, type Usage } from "./table.js";

const kindsIn = (list: string): string[][] => (list.match(/\S+/g) ?? []).map((kind) => kind.split("|"));

/** The category `all`. Each kind is given by its plural, and its short name if it has one. */
const WORKLOADS =
  kindsIn(`pods|po services|svc deployments|deploy replicasets|rs statefulsets|sts daemonsets|ds
  jobs cronjobs|cj replicationcontrollers|rc horizontalpodautoscalers|hpa`);

/** A custom resource can hold anything, so only built-in kinds are listed. */
const KINDS = [
  ...WORKLOADS,
  ...kindsIn(`all apiservices clusterrolebindings clusterroles configmaps|cm controllerrevisions
    customresourcedefinitions|crd|crds endpoints|ep endpointslices events|ev ingressclasses ingresses|ing leases
    limitranges|limits namespaces|ns networkpolicies|netpol nodes|no persistentvolumeclaims|pvc persistentvolumes|pv
    poddisruptionbudgets|pdb priorityclasses|pc resourcequotas|quota rolebindings roles serviceaccounts|sa
    storageclasses|sc volumeattachments`),
];

const BUILT_IN_GROUP = /^[^.]+(\.v\d\w*)?(\.(apps|autoscaling|batch|policy|[a-z.]+\.k8s\.io)?)?$/;

/** The same for the singular and the plural. */
const stem = (name: string): string => name.replace(/(ies|y|s?s?es|ss?|e)$/, "");

/** The stem of each listed kind, by every one of its names. */
const LISTED = new Map(
  KINDS.flatMap(([plural = "", ...short]) => {
    const singular = plural.replace(/ies$/, "y").replace(/(?<=ss)es$|s$/, "");
    return [plural, singular, ...short].map((each) => [each, stem(plural)]);
  }),
);

/** kubectl takes a kind's singular, plural or short name in any case, with or without its version and group. */
function nameIn(type: string): string {
  const dot = type.indexOf(".");
  return (dot < 0 ? type : type.slice(0, dot)).toLowerCase();
}

/** The same for every name of one kind. */
function kindOf(type: string): string {
  const name = nameIn(type);
  return LISTED.get(name) ?? stem(name);
}

const type: Check = (word) => {
  if (kindOf(word) === "secret") return "secret";
  return LISTED.has(nameIn(word)) && BUILT_IN_GROUP.test(word) ? undefined : "resource";
};

/** It has no comma, since kubectl reads `pods ,secrets` as one list. */
const name = matching(/^\w[\w.:@-]*$/);

const typeAndName: Check = (word) => {
  const slash = word.indexOf("/");
  return slash < 0 ? name(word) : (type(word.slice(0, slash)) ?? name(word.slice(slash + 1)));
};

const RESOURCES = {
  first: (word) => (word.includes("/") ? typeAndName(word) : word.split(",").map(type).find(Boolean)),
  rest: typeAndName,
} satisfies Usage;

/** The formats that end in `-file` would print any file as a template. */
const OUTPUT = { "-o": matching(/^((wide|json|yaml|name)$|(jsonpath|custom-columns|go-template)=)/) };

const SELECTING = "-A|--all-namespaces -l|--selector=";

const top: Usage = { flags: `${SELECTING} --containers --no-headers --sort-by=`, first: name };

export const kubectl: Program = {
  syntax: "cobra",
  flags: "-n|--namespace= --request-timeout=",
  guarded: `-s|--server= --context= --cluster= --user= --kubeconfig= --token= --as= --as-group= --as-uid=
    --client-certificate= --client-key= --certificate-authority= --tls-server-name= --insecure-skip-tls-verify`,
  values: { "-n": name },
  subcommands: {
    "api-resources": {
      flags: "--api-group= --namespaced=? --no-headers --verbs= -o|--output=",
      values: OUTPUT,
    },
    "api-versions": {},
    "cluster-info": {},
    "config current-context": {},
    "config get-contexts": {},
    describe: {
      flags: `${SELECTING} --show-events=?`,
      ...RESOURCES,
      // To describe a service account, kubectl fetches every Secret in its namespace.
      together: ({ operands }) =>
        operands
          .filter((word) => word.split(/[,/]/).some((each) => kindOf(each) === "serviceaccount"))
          .map((word) => ({ word, cause: "secret" })),
    },
    events: {
      flags: "-A|--all-namespaces --for= --types= --no-headers -w|--watch -o|--output=",
      values: { ...OUTPUT, "--for": typeAndName },
    },
    explain: { flags: "--recursive --api-version=", first: anyText },
    get: {
      flags: `${SELECTING} -o|--output= --field-selector= --sort-by= -L|--label-columns= --show-labels --show-kind
        --no-headers --ignore-not-found -w|--watch`,
      guarded: "--raw=",
      values: OUTPUT,
      ...RESOURCES,
    },
    logs: {
      flags: `-c|--container= -l|--selector= -p|--previous -f|--follow --all-containers --all-pods --since=
        --since-time= --tail= --limit-bytes= --timestamps --prefix --max-log-requests=`,
      rest: typeAndName,
    },
    "rollout history": { flags: "--revision= -o|--output=", values: OUTPUT, ...RESOURCES },
    "rollout status": { flags: "--revision= --timeout= --watch=?", ...RESOURCES },
    "top node": top,
    "top nodes": top,
    "top pod": top,
    "top pods": top,
    version: { flags: "--client -o|--output=", values: OUTPUT },
  },
  configWithin: () => "anywhere",
  otherFlags: "-f|--filename= -k|--kustomize= -R|--recursive -i|--stdin -t|--tty -p|--patch=",
  meanings: (word) =>
    word
      .split(/[,/]/)
      .filter(Boolean)
      .map(kindOf)
      .map((kind) => (kind === "all" ? [kind, ...WORKLOADS.map(([plural = ""]) => stem(plural))] : [kind])),
};
