"""Towns and venues, from Open-Meteo's geocoder and OpenStreetMap."""
