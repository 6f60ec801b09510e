// Does what GKE's Ingress controller does before it calls the cloud, with that controller's own code: it installs
// the BackendConfig CRD, and prints the backend that it makes of each path in the namespace given.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/ingress-gce/pkg/backendconfig"
	configclient "k8s.io/ingress-gce/pkg/backendconfig/client/clientset/versioned"
	configinformers "k8s.io/ingress-gce/pkg/backendconfig/client/informers/externalversions"
	"k8s.io/ingress-gce/pkg/controller/translator"
	"k8s.io/ingress-gce/pkg/crd"
	"k8s.io/ingress-gce/pkg/healthchecks"
	"k8s.io/ingress-gce/pkg/utils"
	"k8s.io/klog/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	must(crd.NewCRDHandler(crdclient.NewForConfigOrDie(config), klog.TODO()).EnsureCRD(backendconfig.CRDMeta(), true))

	client := kubernetes.NewForConfigOrDie(config)
	services := informers.NewSharedInformerFactory(client, 0).Core().V1().Services().Informer()
	configs := configinformers.NewSharedInformerFactory(configclient.NewForConfigOrDie(config), 0).
		Cloud().V1().BackendConfigs().Informer()
	go services.Run(ctx.Done())
	go configs.Run(ctx.Done())
	cache.WaitForCacheSync(ctx.Done(), services.HasSynced, configs.HasSynced)

	gke := translator.NewTranslator(services, configs, nil, nil, nil, client,
		healthchecks.NewFakeRecorderGetter(0), false, true, klog.TODO())
	for _, ingress := range must(client.NetworkingV1().Ingresses(os.Args[1]).List(ctx, metav1.ListOptions{})).Items {
		// The cluster's default backend is not there to be found.
		ingress.Spec.DefaultBackend = &ingress.Spec.Rules[0].HTTP.Paths[0].Backend
		urls, errs, _ := gke.TranslateIngress(&ingress, utils.ServicePortID{}, nil)
		if len(errs) > 0 {
			log.Fatal(errs)
		}
		if err := json.NewEncoder(os.Stdout).Encode(urls.HostRules[0].Paths[0].Backend); err != nil {
			log.Fatal(err)
		}
	}
}
