package cache

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestEachValueLastsForItsOwnLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New[string, int](10)
		defer c.Close()
		c.Set("brief", 1, 0, time.Minute)
		c.Set("lasting", 2, 0, time.Hour)
		time.Sleep(59 * time.Second)
		if value, found := c.Get("brief"); !found || value != 1 {
			t.Errorf("within its life: %d, %t", value, found)
		}
		time.Sleep(2 * time.Second)
		_, brief := c.Get("brief")
		if _, lasting := c.Get("lasting"); brief || !lasting {
			t.Errorf("after a minute: brief %t, lasting %t", brief, lasting)
		}
	})
}

func TestValuesWeighNoMoreThanTheCapacity(t *testing.T) {
	for size, most := range map[int]int{0: 100, 9: 10} {
		c := New[int, string](100)
		for key := range 1000 {
			c.Set(key, "", size, time.Hour)
		}
		c.entries.CleanUp()
		if kept := c.entries.EstimatedSize(); kept == 0 || kept > most {
			t.Errorf("%d values of size %d are kept, want 1 to %d", kept, size, most)
		}
		c.Close()
	}
}
