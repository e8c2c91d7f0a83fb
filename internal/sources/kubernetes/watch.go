package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/allocledger/allocledger/internal/sources"
)

// Watcher is a sources.Scheduler that follows nodes and pods through informers, and so sees pods of any length.
type Watcher struct {
	conversion Conversion
	core       coreclient.CoreV1Interface
	informers  []cache.Controller
	stop       func()

	mutex    sync.Mutex
	state    state
	failures map[string]error // by resource, how its last list or watch request went
}

// Watch starts to follow a cluster, until the context ends or Close is called. It needs to list and watch nodes and pods.
func Watch(ctx context.Context, config *rest.Config, conversion Conversion) (*Watcher, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "allocledger"
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w := &Watcher{conversion: conversion, core: core, state: newState(), failures: map[string]error{}}
	w.informers = []cache.Controller{w.informer("nodes", &corev1.Node{}), w.informer("pods", &corev1.Pod{})}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, informer := range w.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	w.stop = func() { cancel(); running.Wait() }
	return w, nil
}

// Close stops the informers.
func (w *Watcher) Close() { w.stop() }

func (w *Watcher) informer(resource string, example runtime.Object) cache.Controller {
	plain := cache.NewFilteredListWatchFromClient(w.core.RESTClient(), resource, metav1.NamespaceAll, func(*metav1.ListOptions) {})
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: example, Transform: w.shrink, Handler: handler{w},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				list, err := plain.ListWithContext(ctx, options)
				w.note(resource, err)
				return list, err
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				changes, err := plain.WatchWithContext(ctx, options)
				// An API server may refuse to list through a watch, and then the informer lists in the old way.
				if err == nil || options.SendInitialEvents == nil {
					w.note(resource, err)
				}
				return changes, err
			},
		},
	})
	return informer
}

func (w *Watcher) note(resource string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.failures[resource] = err; err != nil {
		w.state.interrupt()
	}
}

func (w *Watcher) failure() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var all []error
	for _, resource := range slices.Sorted(maps.Keys(w.failures)) {
		if err := w.failures[resource]; err != nil {
			all = append(all, fmt.Errorf("following %s: %w", resource, err))
		}
	}
	return errors.Join(all...)
}

const probeTimeout = 30 * time.Second

// Snapshot fails while the informers may be behind: before their first list is complete, and while the API server is away.
func (w *Watcher) Snapshot(ctx context.Context) (*sources.Snapshot, error) {
	// Informers retry a lost connection in silence.
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := w.core.Nodes().List(probe, metav1.ListOptions{Limit: 1}); err != nil {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.state.interrupt()
		return nil, fmt.Errorf("asking the API server: %w", err)
	}
	for {
		if err := w.failure(); err != nil {
			return nil, err
		}
		if w.informers[0].HasSynced() && w.informers[1].HasSynced() {
			break
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the lists of nodes and pods: %w", ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	snapshot, forget := w.state.snapshot(time.Now())
	snapshot.Recorded = func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		forget()
	}
	return snapshot, nil
}

// shrink converts an object as it arrives, so that the informer's cache holds a small part of each.
func (w *Watcher) shrink(object any) (any, error) {
	var small entry
	switch object := object.(type) {
	case *corev1.Node:
		node, err := w.conversion.node(object)
		small = entry{ObjectMeta: identity(object), node: &node, replicas: replicasOf(object), fault: err}
	case *corev1.Pod:
		pod, err := w.conversion.pod(object)
		small = entry{ObjectMeta: identity(object), pod: &pod, fault: err}
	default:
		return object, nil
	}
	return &small, nil
}

func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	}
}

// handler applies an informer's changes to the watcher's state.
type handler struct{ *Watcher }

func (h handler) OnAdd(object any, _ bool) { h.OnUpdate(nil, object) }

func (h handler) OnUpdate(before, after any) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	current, ok := after.(*entry)
	if !ok {
		return
	}
	// A relist shows an object that was deleted and created again as one that changed.
	if old, ok := before.(*entry); ok && old.UID != current.UID {
		h.state.remove(old, time.Now(), true)
	}
	h.state.put(current)
}

func (h handler) OnDelete(object any) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	tombstone, missed := object.(cache.DeletedFinalStateUnknown)
	if missed {
		object = tombstone.Obj
	}
	if last, ok := object.(*entry); ok {
		h.state.remove(last, time.Now(), missed)
	}
}
