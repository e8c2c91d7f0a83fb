package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The kubeconfig may name an auth-provider, such as oidc.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/sources/kubernetes"
)

func newCollectKubernetesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kubernetes",
		Short: "Follow the nodes and pods of a Kubernetes cluster",
		Long: `Follow the nodes and pods of a Kubernetes cluster. It needs only to list and watch them.

A node's capacity is its allocatable. A pod counts its requests from binding until it ends, under its namespace as the
queue and its workload as the application. Credentials come from --kubeconfig, $KUBECONFIG, ~/.kube/config or, in a pod,
the service account.`,
		Example: "  allocledger collect kubernetes --cluster lab --label-key karpenter.sh/nodepool --tag-label team",
		Args:    noArgs,
	}
	common, flags := addCollectFlags(cmd, kubernetes.Source, pollInterval), cmd.Flags()
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), new(clientcmd.ConfigOverrides)
	rules.MigrationRules = nil // They would write to the home folder.
	var conversion kubernetes.Conversion
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `FILE`")
	flags.StringVar(&overrides.CurrentContext, "context", "", "the `NAME` of its context (default: the current one)")
	flags.StringVar(&overrides.ClusterInfo.Server, "url", "", "the API server's `URL`, in place of the context's")
	addLabelKeyFlags(cmd, &conversion)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := common.config(cmd)
		if err != nil {
			return err
		}
		if err := checkLabelKeys(conversion); err != nil {
			return err
		}
		access, err := kubernetesAccess(rules, overrides)
		if err != nil {
			return err
		}
		if access.AuthConfigPersister != nil {
			access.AuthConfigPersister = tolerantPersister{access.AuthConfigPersister, cmd}
		}
		// The watcher returns what goes wrong, which client-go would log as well.
		watcher, err := kubernetes.Watch(klog.NewContext(cmd.Context(), klog.New(nil)), access, conversion)
		if err != nil {
			return err
		}
		defer watcher.Close()
		config.Scheduler = watcher
		return common.run(cmd, config)
	}
	return cmd
}

func addLabelKeyFlags(cmd *cobra.Command, conversion *kubernetes.Conversion) {
	cmd.Flags().StringVar(&conversion.LabelKey, "label-key", "", "the `KEY` of the Kubernetes node label that names a node's pool")
	cmd.Flags().StringSliceVar(&conversion.TagLabels, "tag-label", nil, "the `KEY` of a Kubernetes pod label to record as a tag; may be repeated")
}

func checkLabelKeys(conversion kubernetes.Conversion) error {
	if len(conversion.TagLabels) > events.MaxTags {
		return usagef("--tag-label: a container has at most %d tags", events.MaxTags)
	}
	for _, key := range append([]string{conversion.LabelKey}, conversion.TagLabels...) {
		if key != "" && len(content.IsLabelKey(key)) > 0 {
			hint, _, _ := strings.Cut(key, "=")
			if hint == key {
				hint = "example.com/pool"
			}
			return usagef("%q is not the key of a Kubernetes label, such as %s", key, hint)
		}
	}
	return nil
}

func kubernetesAccess(rules *clientcmd.ClientConfigLoadingRules, overrides *clientcmd.ConfigOverrides) (*rest.Config, error) {
	access, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no Kubernetes credentials: pass --kubeconfig, set KUBECONFIG, or run in a pod with a service account")
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig: %w", err)
	}
	return access, nil
}

// tolerantPersister goes on with renewed tokens that it cannot save, since a service's kubeconfig is often read-only.
type tolerantPersister struct {
	kubeconfig rest.AuthProviderConfigPersister
	cmd        *cobra.Command
}

func (p tolerantPersister) Persist(tokens map[string]string) error {
	if err := p.kubeconfig.Persist(tokens); err != nil {
		p.cmd.PrintErrln("note: the renewed tokens are kept in memory only, since the kubeconfig cannot be written:", err)
	}
	return nil
}
